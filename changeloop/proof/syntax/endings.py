"""The endings of JavaScript and TypeScript files. They are apart from the parsers, which `status` must not load."""

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
