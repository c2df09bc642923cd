; -fbin A boot sector that loads a second stage and enters protected mode.
[BITS 16]
[ORG 0x7C00]
STAGE2      equ 0x1000
CODE_SEG    equ gdt.code - gdt
DATA_SEG    equ gdt.data - gdt

    jmp short start
    nop
OEMLabel        db "TENON1.0"
BytesPerSector  dw 512
SectorsPerTrack dw 18
Heads           dw 2
VolumeID        dd 0A1B2C3Dh
drive           db 0

start:
    cli
    xor ax, ax
    mov ds, ax
    mov es, ax
    mov ss, ax
    mov sp, 7C00h
    sti
    jmp 0:.flushed
.flushed:
    mov [drive], dl
    mov si, greeting
    call print
    mov di, 3
.retry:
    mov ax, 0x0200 | SECTORS
    mov bx, STAGE2
    mov cx, 2
    xor dh, dh
    mov dl, byte [drive]
    pusha
    int 13h
    popa
    jnc .loaded
    dec di
    jnz .retry
    mov si, failure
    call print
    jmp $
.loaded:
    in al, 0x92
    or al, 00000010b
    out 0x92, al
    cli
    lgdt [gdt.pointer]
    mov eax, cr0
    or eax, 1
    mov cr0, eax
    jmp dword CODE_SEG:protected

print:
    push ax
    push bx
.next   lodsb
    test al, al
    jz .done
    mov ah, 0Eh
    mov bx, 7
    int 10h
    jmp .next
.done   pop bx
    pop ax
    ret

to_chs:
    xor dx, dx
    div word [SectorsPerTrack]
    inc dl
    mov [es:di+1], dl
    mov cl, [bx+si+table-$$]
    mov word [bp-2], 'A' + 0x0700
    shl ah, 6
    rep movsb
    call far [cs:vector]
    retf 2

    align 8, db 0
gdt:
    dq 0
.code:  dw 0xFFFF, 0
    db 0, 10011010b, 11001111b, 0
.data:  dw 0xFFFF, 0
    db 0, 10010010b, 11001111b, 0
.pointer:
    dw $ - gdt - 1
    dd gdt
vector:  dw print, 0
table:   times 4 db 1, 2
greeting db 'Loading...', 13, 10, 0
failure  db `Disk error\r\n\0`

bits 32
protected:
    mov ax, DATA_SEG
    mov ds, ax
    mov esp, 0x90000
    mov dword [0xb8000], 0x2f4b2f4f
    jmp CODE_SEG:second

    times 510-($-$$) db 0
    dw 0xAA55

section stage2 vstart=STAGE2 follows=.text align=1
second:
    mov edi, buffer
    mov ecx, buffer.size / 4
    rep stosd
    mov esi, section.stage2.start
    hlt
    jmp second
    align 512, db 0
SECTORS equ ($ - $$) / 512

section .bss
buffer: resd 256
.size   equ $ - buffer
