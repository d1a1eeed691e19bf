"""One selection, from the arguments and the data to the winner."""
