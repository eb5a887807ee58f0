package scripting

import lua "github.com/yuin/gopher-lua"

// maxProtectedDepth is below the depth at which Lua's own stack would overflow.
const maxProtectedDepth = 50

// protect calls the function that is first on the stack with the values that follow,
// and replaces them with its results. It returns what the function threw, or Go's nil.
//
// The call gets a Lua thread of its own. On an error gopher-lua detaches every closure
// on the thread from its variables, even those of callers that go on running.
func (m *machine) protect() (thrown lua.LValue) {
	if m.depth == maxProtectedDepth {
		m.lack("Lua's pcall nested this deep")
	} else if m.depth == len(m.threads) {
		thread, _ := m.NewThread()
		m.threads = append(m.threads, thread)
	}
	caller, thread := m.LState, m.threads[m.depth]
	thread.SetTop(0)
	caller.XMoveTo(thread, caller.GetTop())
	m.LState, m.depth = thread, m.depth+1
	err := thread.PCall(thread.GetTop()-1, lua.MultRet, nil)
	m.LState, m.depth = caller, m.depth-1
	if err != nil {
		return m.thrown(err)
	}
	thread.XMoveTo(caller, thread.GetTop())
	return nil
}

// protectedCall gives a failed redis.call's error as a string, as Redis's pcall does.
func protectedCall(m *machine) int {
	m.CheckAny(1)
	thrown := m.protect()
	if table, ok := thrown.(*lua.LTable); ok && lua.LVCanConvToString(table.RawGetString("err")) {
		thrown = table.RawGetString("err")
	}
	if thrown != nil {
		return m.give(lua.LFalse, thrown)
	}
	m.Insert(lua.LTrue, 1)
	return m.GetTop()
}

func handledCall(m *machine) int {
	handler := m.CheckAny(2)
	m.SetTop(1)
	if thrown := m.protect(); thrown != nil {
		if m.give(handler, thrown); m.protect() != nil {
			m.lack("Lua's xpcall with a handler that fails")
		}
		return m.give(lua.LFalse, m.Get(1))
	}
	m.Insert(lua.LTrue, 1)
	return m.GetTop()
}
