package minion

// welcomed is called whenever the master has accepted a session.
func (*minion) welcomed() {}
