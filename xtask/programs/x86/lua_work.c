/* Has Lua use its closures, coroutines, strings, errors and collector, and print the results. */
#include "lauxlib.h"
#include "lualib.h"

int main(void) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    return luaL_dostring(
        state, "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
               "local squares = coroutine.wrap(function() for i = 1, 9 do coroutine.yield(i * i) end end)\n"
               "local words = {}\n"
               "for w in ('pear fig apple'):gmatch('%a+') do words[#words + 1] = w:upper() end\n"
               "table.sort(words) collectgarbage()\n"
               "print(fib(25), squares() + squares(), table.concat(words, ','))\n"
               "print(string.format('%.4f', math.sqrt(2)), (pcall(error)))");
}
