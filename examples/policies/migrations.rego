# A migration that has landed may have run somewhere, so it never changes. A new one that loses data is pointed out.
package changeloop

deny contains result if {
	some file in input.files
	regex.match(`(^|/)migrations/`, file.path)
	file.status != "added"
	result := {
		"file": file.path,
		"msg": "This migration has landed, and may have run already.",
		"fix": "Bring it back as it was, and add a new migration.",
	}
}

warn contains result if {
	some file in input.files
	regex.match(`(^|/)migrations/`, file.path)
	some added in file.added
	regex.match(`drop +(table|column)`, lower(added.text))
	result := {
		"file": file.path,
		"line": added.line,
		"msg": "This migration loses data.",
		"fix": "See that there is a backup before you accept.",
	}
}
