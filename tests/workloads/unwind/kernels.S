/* Assembly in the styles of SIMD and cipher code. Each function calls its argument, and leaves rbp alone. */
	.text

/* With no unwind information, the old stack pointer is in a register, */
	.globl held_in_register
	.type held_in_register, @function
held_in_register:
	push %r13
	mov %rsp, %r13
	and $-64, %rsp
	sub $128, %rsp
	call *%rdi
	mov %r13, %rsp
	pop %r13
	ret
	.size held_in_register, . - held_in_register

/* or on the stack. */
	.globl held_on_stack
	.type held_on_stack, @function
held_on_stack:
	mov %rsp, %rax
	and $-64, %rsp
	sub $128, %rsp
	mov %rax, 64(%rsp)
	call *%rdi
	mov 64(%rsp), %rsp
	ret
	.size held_on_stack, . - held_on_stack

/* Nothing can be known of this one's frame. */
	.globl held_in_vector
	.type held_in_vector, @function
held_in_vector:
	movq %rsp, %xmm15
	and $-64, %rsp
	call *%rdi
	movq %xmm15, %rsp
	ret
	.size held_in_vector, . - held_in_vector

/* Its unwind information forgets the pushes. */
	.globl careless
	.type careless, @function
careless:
	.cfi_startproc
	push %rbx
	push %rdi
	push %rdi
	call *%rdi
	add $16, %rsp
	pop %rbx
	ret
	.cfi_endproc
	.size careless, . - careless

/* It runs through the padding after its FDE into the next function, as glibc's __memcpy_chk does. */
	.p2align 4
	.globl sliding
	.type sliding, @function
sliding:
	.cfi_startproc
	mov $50000, %ecx
	.cfi_endproc
1:
	.fill 11, 1, 0x90
	.cfi_startproc
	dec %ecx
	jnz 1b
	ret
	.cfi_endproc
	.size sliding, . - sliding

/* Its frame is based on a register that the callee saves and overwrites. */
	.globl based_on_r14
	.type based_on_r14, @function
based_on_r14:
	.cfi_startproc
	push %r14
	.cfi_adjust_cfa_offset 8
	.cfi_offset %r14, -16
	mov %rsp, %r14
	.cfi_def_cfa_register %r14
	and $-64, %rsp
	call *%rdi
	mov %r14, %rsp
	.cfi_def_cfa_register %rsp
	pop %r14
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc
	.size based_on_r14, . - based_on_r14

/* Its frame is based on a register that no callee has to save, so it calls only its own helper. */
	.globl based_on_rax
	.type based_on_rax, @function
based_on_rax:
	.cfi_startproc
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	and $-64, %rsp
	call counting
	mov %rax, %rsp
	.cfi_def_cfa_register %rsp
	ret
	.cfi_endproc
	.size based_on_rax, . - based_on_rax

	.globl counting
	.type counting, @function
counting:
	.cfi_startproc
	mov $200000, %ecx
1:
	imul %edx, %edx
	dec %ecx
	jnz 1b
	ret
	.cfi_endproc
	.size counting, . - counting

	.section .note.GNU-stack, "", @progbits
