package wasm

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// The signed i64 instructions.
var (
	binaryOps = map[token.Token]byte{
		token.ADD: 0x7c, token.SUB: 0x7d, token.MUL: opMul, token.QUO: 0x7f, token.REM: 0x81,
		token.AND: opAnd, token.OR: 0x84, token.XOR: 0x85, token.SHL: 0x86, token.SHR: 0x87,
	}
	comparisons = map[token.Token]byte{
		token.EQL: 0x51, token.NEQ: 0x52, token.LSS: 0x53, token.GTR: 0x55, token.LEQ: 0x57, token.GEQ: 0x59,
	}
)

func (c *compiler) expressions(list ...ast.Expr) {
	for _, e := range list {
		c.expression(e)
	}
}

func (c *compiler) expression(e ast.Expr) {
	if value := c.info.Types[e].Value; value != nil {
		c.literal(e, value)
		return
	}
	switch e := e.(type) {
	case *ast.Ident:
		c.Get(c.variable(e))
	case *ast.ParenExpr:
		c.expression(e.X)
	case *ast.UnaryExpr:
		c.unary(e)
	case *ast.BinaryExpr:
		c.binary(e)
	case *ast.IndexExpr:
		c.expressions(e.X, e.Index)
		c.Call("index")
	case *ast.SliceExpr:
		c.slice(e)
	case *ast.CallExpr:
		c.call(e)
	default:
		c.refused = e
	}
}

func (c *compiler) literal(e ast.Expr, value constant.Value) {
	switch {
	case value.Kind() == constant.String:
		c.Text(constant.StringVal(value))
	case value.Kind() == constant.Bool && constant.BoolVal(value):
		c.Int(1)
	case value.Kind() == constant.Bool:
		c.Int(0)
	default:
		n, exact := constant.Int64Val(constant.ToInt(value))
		if !exact {
			c.refused = e
		}
		c.Int(n)
	}
}

func (c *compiler) unary(e *ast.UnaryExpr) {
	c.expression(e.X)
	switch e.Op {
	case token.NOT:
		c.op(opEqz, opExtend)
	case token.SUB:
		c.Int(-1)
		c.arithmetic(token.MUL, e.X)
	default:
		c.refused = e
	}
}

func (c *compiler) binary(e *ast.BinaryExpr) {
	c.expression(e.X)
	switch e.Op {
	case token.LAND:
		c.op(opWrap, opIf, typeI64)
		c.expression(e.Y)
		c.op(opElse, opConst, 0, opEnd)
	case token.LOR:
		c.op(opWrap, opIf, typeI64, opConst, 1, opElse)
		c.expression(e.Y)
		c.op(opEnd)
	default:
		c.expression(e.Y)
		c.arithmetic(e.Op, e.X)
	}
}

// arithmetic applies op to the top two values, which have the type of operand.
func (c *compiler) arithmetic(op token.Token, operand ast.Expr) {
	basic, _ := c.info.TypeOf(operand).(*types.Basic)
	switch {
	case basic == nil || basic.Info()&(types.IsInteger|types.IsBoolean) == 0:
		c.refused = operand
	case comparisons[op] != 0:
		c.op(comparisons[op], opExtend)
	case binaryOps[op] != 0:
		c.op(binaryOps[op])
		c.wrapIfByte(operand)
	default:
		c.refused = operand
	}
}

func (c *compiler) wrapIfByte(e ast.Expr) {
	if types.Identical(c.info.TypeOf(e), types.Typ[types.Byte]) {
		c.Int(0xff)
		c.op(opAnd)
	}
}

func (c *compiler) slice(e *ast.SliceExpr) {
	c.expression(e.X)
	if e.Low == nil {
		c.Int(0)
	} else {
		c.expression(e.Low)
	}
	if e.High == nil {
		c.Call("suffix")
		return
	}
	c.expression(e.High)
	c.Call("slice")
}

func (c *compiler) call(e *ast.CallExpr) {
	c.expressions(e.Args...)
	name, named := e.Fun.(*ast.Ident)
	switch callee := c.info.Types[e.Fun]; {
	case callee.IsType():
		c.wrapIfByte(e)
	case !named:
		c.refused = e
	case !callee.IsBuiltin():
		c.Call(name.Name)
	case name.Name == "len":
		c.Call("length")
	case name.Name == "append" && e.Ellipsis.IsValid():
		c.Call("concat")
	case name.Name == "append" && len(e.Args) == 2:
		c.Call("push")
	default:
		c.refused = e
	}
}
