"""Engines that replace refitting with algebra."""
