package scripting

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// rewrite replaces the operators in a syntax tree with calls of the functions in
// operators, since gopher-lua has no hooks for them.
func rewrite(chunk []ast.Stmt) (err error) {
	walk(reflect.ValueOf(chunk), func(slot reflect.Value) {
		switch node := slot.Interface().(type) {
		case *ast.ArithmeticOpExpr:
			slot.Set(reflect.ValueOf(callOf(node.Operator, node, node.Lhs, node.Rhs)))
		case *ast.UnaryMinusOpExpr:
			slot.Set(reflect.ValueOf(callOf("*", node, node.Expr, &ast.NumberExpr{Value: "-1"})))
		case *ast.UnaryLenOpExpr:
			slot.Set(reflect.ValueOf(callOf("#", node, node.Expr)))
		case *ast.StringConcatOpExpr:
			slot.Set(reflect.ValueOf(callOf("..", node, node.Lhs, node.Rhs)))
		case *ast.NumberExpr:
			// gopher-lua would read 010 as octal.
			number, _ := parseNumber(node.Value)
			node.Value = strconv.FormatFloat(number, 'e', -1, 64)
		case *ast.NumberForStmt:
			for _, bound := range []*ast.Expr{&node.Init, &node.Limit, &node.Step} {
				if *bound != nil {
					*bound = callOf("*", node, *bound, &ast.NumberExpr{Value: "1"})
				}
			}
			node.Stmts = counted(node, node.Stmts)
		case *ast.AssignStmt:
			slot.Set(reflect.ValueOf(throughLocals(node)))
		case *ast.WhileStmt:
			node.Stmts = counted(node, node.Stmts)
		case *ast.RepeatStmt:
			node.Stmts = counted(node, node.Stmts)
		case *ast.GotoStmt, *ast.LabelStmt:
			err = errGoto
		}
	})
	return err
}

// walk visits every statement and expression, after all that it contains.
func walk(node reflect.Value, visit func(slot reflect.Value)) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			walk(node.Index(i), visit)
		}
	case reflect.Struct:
		for field, value := range node.Fields() {
			if field.IsExported() {
				walk(value, visit)
			}
		}
	case reflect.Pointer:
		walk(node.Elem(), visit)
	case reflect.Interface:
		walk(node.Elem(), visit)
		visit(node)
	}
}

// operatorName is a name that no script can spell.
func operatorName(operator string) string { return "(" + operator + ")" }

func callOf(operator string, place ast.PositionHolder, operands ...ast.Expr) *ast.FuncCallExpr {
	name := at(place, &ast.IdentExpr{Value: operatorName(operator)})
	return at(place, &ast.FuncCallExpr{Func: name, Args: operands, AdjustRet: true})
}

// counted makes a loop's body count against the script's limit of steps.
func counted(loop ast.Stmt, body []ast.Stmt) []ast.Stmt {
	return append([]ast.Stmt{&ast.FuncCallStmt{Expr: callOf("loop", loop)}}, body...)
}

// throughLocals evaluates all of an assignment before it assigns anything.
// gopher-lua does not, and so gets "a, b = b, a" wrong.
func throughLocals(assignment *ast.AssignStmt) ast.Stmt {
	locals := new(ast.LocalAssignStmt)
	declare := func() ast.Expr {
		name := operatorName(strconv.Itoa(len(locals.Names)))
		locals.Names = append(locals.Names, name)
		return at(assignment, &ast.IdentExpr{Value: name})
	}
	for _, target := range assignment.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			locals.Exprs = append(locals.Exprs, field.Object, field.Key)
			field.Object, field.Key = declare(), declare()
		}
	}
	locals.Exprs = append(locals.Exprs, assignment.Rhs...)
	block := []ast.Stmt{at(assignment, locals)}
	for _, target := range assignment.Lhs {
		// Lua assigns from right to left.
		block = slices.Insert(block, 1, ast.Stmt(at(assignment, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{declare()}})))
	}
	return at(assignment, &ast.DoBlockStmt{Stmts: block})
}

// at gives a new node the line of an old one.
func at[Node ast.PositionHolder](place ast.PositionHolder, node Node) Node {
	node.SetLine(place.Line())
	node.SetLastLine(place.Line())
	return node
}
