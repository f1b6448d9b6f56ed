"""Plans, compiles and guards extensions, for the drop-ins and for the hooks of `run`."""
