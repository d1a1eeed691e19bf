"""Preprocessing that treats each column alone, fitted once for all subsets."""
