package weft

// LoadScript checks and compiles source, serves its functions and returns their schemas. The script
// may call the functions that have been registered so far. A mistake gives an error with its place
// in the source called name, and nothing is registered.
func (w *Worker) LoadScript(source, name string) ([]string, error) {
	return ask[[]string](w, "weft::load_script", source, name)
}

// LoadScriptFile is [Worker.LoadScript] for the script in a file.
func (w *Worker) LoadScriptFile(path string) ([]string, error) {
	return ask[[]string](w, "weft::load_script_file", path)
}
