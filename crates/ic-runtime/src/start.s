# What IC cannot say for itself: the start, signals, system calls, and saving the registers.
# The stack is the 256 MiB from 0x10000000, so that its addresses fit an int. Nothing lies just below.

	.section .text.runtime, "ax"
	.globl	_start
_start:
	.cfi_startproc
	.cfi_undefined rip
	movq	%rsp, machine.startingStack
	movl	$0x10000000, %edi
	movl	%edi, %esi
	call	machine.map
	testl	%eax, %eax
	jz	.Lno.stack
	movl	$131, %eax			# sigaltstack
	movl	$.Lsignal.stack, %edi
	xorl	%esi, %esi
	syscall
	movl	$13, %eax			# rt_sigaction
	movl	$11, %edi			# SIGSEGV
	movl	$.Lsignal.action, %esi
	xorl	%edx, %edx
	movl	$8, %r10d
	syscall
	movl	$13, %eax
	movl	$13, %edi			# SIGPIPE
	movl	$.Lignore, %esi
	syscall
	movl	$0x20000000, %esp
	movl	$runtime, %edi
	xorl	%esi, %esi
	call	runtime.main
.Lno.stack:
	movl	$1, %edx
	jmp	fault.memory
	.cfi_endproc

# A fault under the stack is an overflow. Any other comes again once this returns, and is fatal.
machine.signal:
	movq	16(%rsi), %rax			# siginfo's si_addr
	subq	$0x0f000000, %rax
	cmpq	$0x01000000, %rax
	jae	.Lreturn
	movl	$runtime, %edi
	movl	160(%rdx), %esi			# ucontext's %rsp
	jmp	runtime.overflow
.Lsignal.return:
	movl	$15, %eax			# rt_sigreturn
	syscall

# The message is in %esi and the line in %edx.
machine.fail:
	movl	$runtime, %edi
	jmp	runtime.fail

# The register of number N is saved at 8N, where the collector can change it. %eax is the size.
machine.makeRoom:
	movl	%edi, %eax
machine.makeRoomKeepingRegisters:
	.irp	register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rax, rbx, rdx, rcx, rax
	pushq	%\register
	.endr
	movl	$runtime, %edi
	movl	%eax, %esi
	movl	%esp, %edx
	call	runtime.makeRoom
	.irp	register, rax, rcx, rdx, rbx, rax, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	popq	%\register
	.endr
.Lreturn:
	ret

# map(address, size) gives 1 if there are now zeros there, and 0 if not.
machine.map:
	movl	$9, %eax			# mmap
	movl	$3, %edx			# PROT_READ | PROT_WRITE
	movl	$0x4032, %r10d			# MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS | MAP_NORESERVE
	movq	$-1, %r8
	xorl	%r9d, %r9d
	syscall
	cmpq	%rdi, %rax
	sete	%al
	movzbl	%al, %eax
	ret

# system(number, first, second, third)
machine.system:
	movl	%edi, %eax
	movl	%esi, %edi
	movl	%edx, %esi
	movl	%ecx, %edx
	syscall
	ret

# argument(index, to) gives the length of an argument, or -1 past the last. It copies it, unless to is 0.
machine.argument:
	movq	machine.startingStack, %rdx
	movl	$-1, %eax
	incl	%edi
	cmpq	(%rdx), %rdi
	jae	.Lreturn
	movq	8(%rdx,%rdi,8), %rdx
1:	incl	%eax
	movzbl	(%rdx,%rax), %ecx
	jecxz	2f
	testl	%esi, %esi
	jz	1b
	movb	%cl, (%rsi,%rax)
	jmp	1b
2:	ret

# clear(address, size)
machine.clear:
	movl	%esi, %ecx
	xorl	%eax, %eax
	rep stosb
	ret

# copy(to, from, size). Starting `rep` takes longer than most strings do, so a short one is copied
# as two pieces that may overlap.
machine.copy:
	cmpl	$16, %edx
	jb	2f
	cmpl	$512, %edx
	jae	5f
1:	subl	$16, %edx
	movups	(%rsi,%rdx), %xmm0
	movups	%xmm0, (%rdi,%rdx)
	cmpl	$16, %edx
	ja	1b
	movups	(%rsi), %xmm0
	movups	%xmm0, (%rdi)
	ret
2:	cmpl	$8, %edx
	jb	3f
	movq	(%rsi), %rax
	movq	-8(%rsi,%rdx), %rcx
	movq	%rax, (%rdi)
	movq	%rcx, -8(%rdi,%rdx)
	ret
3:	cmpl	$4, %edx
	jb	4f
	movl	(%rsi), %eax
	movl	-4(%rsi,%rdx), %ecx
	movl	%eax, (%rdi)
	movl	%ecx, -4(%rdi,%rdx)
	ret
4:	subl	$1, %edx
	jb	.Lreturn
	movzbl	(%rsi,%rdx), %eax
	movb	%al, (%rdi,%rdx)
	jmp	4b
5:	movl	%edx, %ecx
	rep movsb
	ret

	.pushsection .rodata
	.balign	8
.Lsignal.stack:
	.quad	machine.signalStack, 0, 65536
.Lsignal.action:
	# SA_SIGINFO | SA_RESTORER | SA_ONSTACK | SA_RESETHAND
	.quad	machine.signal, 0x8c000004, .Lsignal.return, 0
.Lignore:
	.quad	1, 0, 0, 0			# SIG_IGN
	.popsection

	.lcomm	machine.startingStack, 8
	.lcomm	machine.signalStack, 65536
	.lcomm	buffer.output, 65536
	.lcomm	buffer.input, 65536
	.lcomm	buffer.scratch, 64
	.lcomm	buffer.registers, 64
	.section .note.GNU-stack, "", @progbits
