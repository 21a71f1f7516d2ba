"""What a run leaves: its files, its report and its summary in the terminal."""
