"""Where packages, images and files come from, and by which route."""
