/* `tiny` is one byte long, and `many` starts at the next. It calls them 10,000 times and twice. */
__asm__(".text\n.p2align 4\n"
	".type tiny, @function\n"
	"tiny: .cfi_startproc\n ret\n .cfi_endproc\n .size tiny, . - tiny\n"
	".globl many\n.type many, @function\n"
	"many: .cfi_startproc\n mov $5000, %ecx\n 1: call tiny\n dec %ecx\n jnz 1b\n ret\n .cfi_endproc\n"
	".size many, . - many\n");
void many(void);

int main(void)
{
	many();
	many();
	return 0;
}
