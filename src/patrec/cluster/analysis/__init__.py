"""From a raw table to described clusters.

`measurements` makes numbers of the columns, `noise` and `weighing` decide how much each counts,
`methods` clusters them, and `describing` says what was found. `finding` joins these steps.
"""
