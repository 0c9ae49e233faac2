// Two threads, each with its own Lua state: allocation-heavy, almost nothing shared.
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] =
    "local function tree(d) if d == 0 then return {} end return {tree(d-1), tree(d-1)} end\n"
    "local function size(t) if t[1] then return 1 + size(t[1]) + size(t[2]) end return 1 end\n"
    "local sum = 0\n"
    "for i = 1, 12 * scale do sum = sum + size(tree(14)) end\n"
    "local words = {}\n"
    "for i = 1, 40000 do words[i] = tostring(i * 7919 % 100003) end\n"
    "table.sort(words)\n"
    "return sum + #words\n";

static int scale;

static void *interpret(void *result) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_pushinteger(lua, scale);
    lua_setglobal(lua, "scale");
    if (luaL_dostring(lua, script)) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
        exit(1);
    }
    *(long long *)result = lua_tointeger(lua, -1);
    lua_close(lua);
    return NULL;
}

int main(int argc, char **argv) {
    scale = argc > 1 ? atoi(argv[1]) : 1;
    pthread_t threads[2];
    long long results[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, interpret, &results[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%lld %lld\n", results[0], results[1]);
    return 0;
}
