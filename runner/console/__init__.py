"""What every command needs of the terminal: options, errors, progress and interrupts."""
