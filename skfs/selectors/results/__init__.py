"""What a finished search leaves for users to read and resize."""
