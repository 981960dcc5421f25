# Silencing a linter or a type checker is the cheapest way to a green check.
package changeloop

silencers := ["# noqa", "# type: ignore", "eslint-disable", "@ts-ignore", "@ts-nocheck", "#[allow(", "//nolint"]

deny contains result if {
	some file in input.files
	regex.match(`[.](py|js|jsx|ts|tsx|rs|go)$`, file.path)
	some added in file.added
	some silencer in silencers
	contains(added.text, silencer)
	not contains(added.text, "because")
	result := {
		"file": file.path,
		"line": added.line,
		"msg": sprintf("`%s` silences a check, and gives no reason.", [silencer]),
		"fix": "Mend what the check reports, or say why on the same line, with the word `because`.",
	}
}
