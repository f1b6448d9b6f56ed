"""What `./dev` runs. Standard library only: it starts before any environment exists."""
