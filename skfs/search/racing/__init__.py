"""The running of one race, and the bounds that drop its candidates."""
