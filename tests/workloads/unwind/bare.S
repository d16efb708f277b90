	.text

/* Like much hand-written assembly: no unwind information, and rbp and rbx hold data. */
	.globl bare
	.type bare, @function
bare:
	push %rbx
	push %rbp
	sub $40, %rsp
	mov $1, %ebp
	mov $2, %ebx
	call *%rdi
	add $40, %rsp
	pop %rbp
	pop %rbx
	ret
	.size bare, . - bare

	.globl bare_fault
	.type bare_fault, @function
bare_fault:
	.cfi_startproc
	ud2
	.cfi_endproc
	.size bare_fault, . - bare_fault

	.section .note.GNU-stack, "", @progbits
