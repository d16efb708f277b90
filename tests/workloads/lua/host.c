/* Usage: host SCRIPT SECONDS. Runs the script in a thread of a forked worker, and gives it call_back(function). */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static int host_calls_back(lua_State *lua)
{
	lua_call(lua, 0, 0);
	return 0;
}

static void *serve(void *arguments)
{
	char **argv = arguments;
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	lua_register(lua, "call_back", host_calls_back);
	lua_newtable(lua);
	lua_pushstring(lua, argv[2]);
	lua_rawseti(lua, -2, 1);
	lua_setglobal(lua, "arg");
	if (luaL_dofile(lua, argv[1]))
		_exit(1);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int status;

	if (argc != 3)
		return 2;
	if (fork())
		return wait(&status) < 0 || status;
	return pthread_create(&thread, NULL, serve, argv) || pthread_join(thread, NULL);
}
