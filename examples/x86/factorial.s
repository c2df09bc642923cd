# Works out 5! by recursion, and exits with it as its status.
        .globl _start
_start: mov $5, %edi
        call factorial
        mov %eax, result
        mov %eax, %edi          # exit(result)
        mov $60, %eax
        syscall

factorial:
        mov $1, %eax
        cmp $1, %edi
        jbe done
        push %rdi
        dec %edi
        call factorial
        pop %rdi
        imul %edi, %eax
done:   ret

        .data
result: .long 0
