/* Runs a Lua script that checks itself: closures, coroutines, patterns, errors and the collector. */
#include <stdio.h>
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local squares = coroutine.wrap(function() for i = 1, 1000 do coroutine.yield(i * i) end end)\n"
    "local list = {} for i = 1, 1000 do list[i] = squares() % 1009 end\n"
    "table.sort(list) for i = 2, #list do assert(list[i - 1] <= list[i]) end\n"
    "assert(('a,b,c'):gsub('%a', string.upper) == 'A,B,C' and math.sqrt(144) == 12)\n"
    "assert(select(2, pcall(error, {code = 7})).code == 7)\n"
    "local freed; setmetatable({}, {__gc = function() freed = true end}); collectgarbage()\n"
    "assert(freed and string.unpack('<i2', string.pack('<i2', -5)) == -5)\n";

int main(void) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    int has_failed = luaL_dostring(state, script);
    puts(has_failed ? lua_tostring(state, -1) : "ok");
    lua_close(state);
    return has_failed;
}
