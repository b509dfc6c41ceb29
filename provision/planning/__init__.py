"""Turns the wanted state into steps, and decides which of them may go ahead. It contacts no node."""
