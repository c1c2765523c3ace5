"""The sending end of the hold protocol.

Releasing a payment saves an admission and its first command (`store`). The worker sends each
command (`sender`, `attempts`), and then saves the next one (`stages`): first a hold, then a bind,
and a settlement if the bind's outcome stays unknown. An admission that a pause left unfinished is a
"pending command", which release staff classify.
"""
