	.text

/* Like much hand-written assembly: no unwind information, and the frame pointer and another saved register hold data. */
	.globl bare
	.type bare, @function
bare:
#ifdef __aarch64__
	stp x19, x30, [sp, #-32]!
	str x29, [sp, #16]
	sub sp, sp, #48
	mov x29, #1
	mov x19, #2
	blr x0
	add sp, sp, #48
	ldr x29, [sp, #16]
	ldp x19, x30, [sp], #32
#else
	push %rbx
	push %rbp
	sub $40, %rsp
	mov $1, %ebp
	mov $2, %ebx
	call *%rdi
	add $40, %rsp
	pop %rbp
	pop %rbx
#endif
	ret
	.size bare, . - bare

	.globl bare_fault
	.type bare_fault, @function
bare_fault:
	.cfi_startproc
#ifdef __aarch64__
	udf #1
#else
	ud2
#endif
	.cfi_endproc
	.size bare_fault, . - bare_fault

	.section .note.GNU-stack, "", @progbits
