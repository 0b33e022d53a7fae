"""From text to pronunciations. Each language has a package of its own."""
