// Package cp holds the functions that read the file roots.
package cp

import "github.com/hakube/hakube/pkg/state"

// Module returns them.
func Module() state.Module {
	return state.Module{Functions: []state.Function{
		state.Query("cp.get_file_str", "Return the text of a file, or false if there is none.", text),
		state.Query("cp.hash_file", "Return a file's SHA-256, or empty text if there is no such file.", hash),
		state.Query("cp.list_master", "List the files of the state tree.", listFiles),
		state.Query("cp.list_master_dirs", "List the folders of the state tree.", listFolders),
		state.Query("cp.list_states", "List the SLS names of the state tree.", listStates),
		state.Action("cp.cache_file", "Copy a file of the state tree into the minion's data folder, and return its path there.", cacheFile),
		state.Action("cp.get_dir", "Copy a folder of the state tree into a folder on the minion, and list the copies.", getFolder),
		state.Action("cp.get_file", "Copy a file to the minion, and return its path there.", getFile),
		state.Action("cp.get_template", "Render a file with Jinja, write it to the minion, and return its path there.", getTemplate),
	}}
}
