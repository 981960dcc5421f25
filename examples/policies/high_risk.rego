# At high risk, a change must name a test, and may not give one up.
package changeloop

names_a_test if {
	some claim in input.claims
	count(claim.tests) > 0
}

deny contains result if {
	input.risk == "high"
	not names_a_test
	result := {"msg": "At high risk, a claim must name a test.", "fix": "Add `tests:` to a claim. `cl tests` lists the ids."}
}

deny contains result if {
	input.risk == "high"
	some retired in input.retires
	result := {
		"msg": sprintf("At high risk, %s may not be retired.", [retired.test]),
		"fix": "Retire it in a change of its own.",
	}
}
