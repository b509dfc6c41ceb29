"""The phases of the commands. `provision/commands` puts them in order."""
