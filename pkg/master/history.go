package master

import ()

// History bounds the records of runs.
type History struct{}

func (m *Master) keepHistory(History) {}
