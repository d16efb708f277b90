/* Debian's Python, linked in other ways than Debian's own. */
extern int Py_BytesMain(int count, char **arguments);

int main(int count, char **arguments)
{
	int status = Py_BytesMain(count, arguments);

	return status ? 1 : 0;
}
