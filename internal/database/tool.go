package database

// A Tool is code that a scope can run in the sandbox.
type Tool struct {
	Name, Language, Description string
	Code                        []byte
}

func (t *Tool) columns() []any { return []any{&t.Name, &t.Language, &t.Description, &t.Code} }

// Tools lists a scope's tools by name, without their code.
func (r *Reader) Tools(scope string) ([]Tool, error) {
	return all(r, (*Tool).columns, "SELECT name, language, description, NULL FROM tools WHERE scope = ? ORDER BY name", scope)
}

// Tool returns the tool with a name, or nil.
func (r *Reader) Tool(scope, name string) (*Tool, error) {
	return first(r, (*Tool).columns, "SELECT name, language, description, code FROM tools WHERE scope = ? AND name = ?", scope, name)
}

const putTool = "REPLACE INTO tools VALUES (?, ?, ?, ?, ?)"

// PutTool stores a tool, in place of any with its name.
func (db *DB) PutTool(scope string, t Tool) error {
	return db.writer.write(func(tx *transaction) {
		tx.exec(putTool, scope, t.Name, t.Language, t.Description, t.Code)
	})
}

// EraseTool removes a tool from the file.
func (db *DB) EraseTool(scope, name string) error {
	return db.writer.erase(func(tx *transaction) { tx.exec("DELETE FROM tools WHERE scope = ? AND name = ?", scope, name) })
}
