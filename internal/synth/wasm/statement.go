package wasm

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A compiler translates one function.
type compiler struct {
	Func
	info      *types.Info
	variables map[types.Object]int
	// depth counts open blocks. breakTo and continueTo are the depths of the
	// blocks that those statements leave, or 0 where they are not allowed.
	depth, breakTo, continueTo int
	refused                    ast.Node
}

func (c *compiler) function(fn *ast.FuncDecl) {
	signature := c.info.Defs[fn.Name].Type().(*types.Signature)
	c.params, c.results = signature.Params().Len(), signature.Results().Len()
	for i := range c.params {
		c.variables[signature.Params().At(i)] = i
	}
	c.statement(fn.Body)
	if c.results > 0 {
		c.op(opUnreachable)
	}
}

func (c *compiler) open(op byte) int {
	c.op(op, typeVoid)
	c.depth++
	return c.depth
}

func (c *compiler) close() {
	c.op(opEnd)
	c.depth--
}

func (c *compiler) statement(s ast.Stmt) {
	switch s := s.(type) {
	case nil:
	case *ast.BlockStmt:
		for _, inner := range s.List {
			c.statement(inner)
		}
	case *ast.ExprStmt:
		c.expression(s.X)
		if !c.info.Types[s.X].IsVoid() {
			c.refused = s
		}
	case *ast.AssignStmt:
		c.assignment(s)
	case *ast.IncDecStmt:
		c.expression(s.X)
		c.Int(1)
		c.arithmetic(map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], s.X)
		c.store(s.X)
	case *ast.ReturnStmt:
		if len(s.Results) == 0 && c.results > 0 {
			c.refused = s
		}
		c.expressions(s.Results...)
		c.op(opReturn)
	case *ast.IfStmt:
		c.statement(s.Init)
		c.expression(s.Cond)
		c.branch(s.Body, func() { c.statement(s.Else) })
	case *ast.SwitchStmt:
		c.statement(s.Init)
		outer := c.breakTo
		c.breakTo = 0
		c.cases(s.Tag, s.Body.List)
		c.breakTo = outer
	case *ast.ForStmt:
		c.loop(s)
	case *ast.BranchStmt:
		target := map[token.Token]int{token.BREAK: c.breakTo, token.CONTINUE: c.continueTo}[s.Tok]
		if target == 0 || s.Label != nil {
			c.refused = s
		}
		c.indexed(opBr, c.depth-target)
	default:
		c.refused = s
	}
}

func (c *compiler) assignment(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		c.expressions(s.Rhs...)
	} else {
		c.expressions(s.Lhs[0], s.Rhs[0])
		c.arithmetic(s.Tok-token.ADD_ASSIGN+token.ADD, s.Lhs[0]) // the two runs of tokens are parallel
	}
	for _, target := range slices.Backward(s.Lhs) {
		if _, plain := target.(*ast.Ident); !plain && len(s.Lhs) > 1 {
			c.refused = s // its index would be read after the other stores
		}
		c.store(target)
	}
}

// store pops a value into target.
func (c *compiler) store(target ast.Expr) {
	switch target := target.(type) {
	case *ast.IndexExpr:
		c.expressions(target.X, target.Index)
		c.Call("setIndex")
	case *ast.Ident:
		if target.Name == "_" {
			c.op(opDrop)
			return
		}
		if declared := c.info.Defs[target]; declared != nil {
			c.variables[declared] = c.Local()
		}
		c.Set(c.variable(target))
	default:
		c.refused = target
	}
}

func (c *compiler) variable(name *ast.Ident) int {
	local, ok := c.variables[c.info.ObjectOf(name)]
	if !ok {
		c.refused = name
	}
	return local
}

// branch pops a truth value and runs one of two arms.
func (c *compiler) branch(then *ast.BlockStmt, otherwise func()) {
	c.op(opWrap)
	c.open(opIf)
	c.statement(then)
	c.op(opElse)
	otherwise()
	c.close()
}

// cases lowers a switch to a chain of ifs. The tag is evaluated for each case.
func (c *compiler) cases(tag ast.Expr, clauses []ast.Stmt) {
	if len(clauses) == 0 {
		return
	}
	clause := clauses[0].(*ast.CaseClause)
	body := &ast.BlockStmt{List: clause.Body}
	if clause.List == nil {
		if len(clauses) > 1 {
			c.refused = clause // default must come last
		}
		c.statement(body)
		return
	}
	for i, value := range clause.List {
		c.expression(value)
		if tag != nil {
			c.expression(tag)
			c.arithmetic(token.EQL, tag)
		}
		if i > 0 {
			c.op(binaryOps[token.OR])
		}
	}
	c.branch(body, func() { c.cases(tag, clauses[1:]) })
}

func (c *compiler) loop(s *ast.ForStmt) {
	outerBreak, outerContinue := c.breakTo, c.continueTo
	c.statement(s.Init)
	c.breakTo = c.open(opBlock)
	c.open(opLoop)
	if s.Cond != nil {
		c.expression(s.Cond)
		c.op(opEqz, opBrIf, 1)
	}
	c.continueTo = c.open(opBlock)
	c.statement(s.Body)
	c.close()
	c.statement(s.Post)
	c.op(opBr, 0)
	c.close()
	c.close()
	c.breakTo, c.continueTo = outerBreak, outerContinue
}
