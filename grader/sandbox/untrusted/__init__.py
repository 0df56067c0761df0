"""Everything that runs beside student code, which can tamper with all of it."""
