"""Benchmarks of skfs. Every module without a leading underscore is one."""
