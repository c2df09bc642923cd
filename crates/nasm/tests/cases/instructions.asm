bits 64
mov rax, 1                                   ;= b8 01 00 00 00
mov rax, -1                                  ;= 48 c7 c0 ff ff ff ff
mov rax, strict qword 1                      ;= 48 b8 01 00 00 00 00 00 00 00
mov rax, dword 1                             ;= 48 c7 c0 01 00 00 00
add eax, 5                                   ;= 83 c0 05
add eax, strict dword 5                      ;= 05 05 00 00 00
add rbx, 0xffffffff ;? whose sign is then extended
;= 48 83 c3 ff
push 200                                     ;= 68 c8 00 00 00
push word 5                                  ;= 66 6a 05
shl eax, 1                                   ;= d1 e0
shl eax, byte 1                              ;= c1 e0 01
mov [rax], word 1                            ;= 66 c7 00 01 00
xchg ecx, edx                                ;= 87 ca
xchg rax, rax                                ;= 48 90
xchg eax, eax                                ;= 87 c0
int 3                                        ;= cd 03
imul r10, dword 127                          ;= 4d 69 d2 7f 00 00 00

bits 64
lea eax, [rax*2]                             ;= 8d 04 00
lea eax, [nosplit rax*2]                     ;= 8d 04 45 00 00 00 00
lea eax, [rax*3]                             ;= 8d 04 40
lea eax, [rbx+rax+rbx]                       ;= 8d 04 58
lea eax, [rdx+rax]                           ;= 8d 04 02
lea eax, [rdx+rax+1+2]                       ;= 8d 44 10 03
lea eax, [rdx*1+rax]                         ;= 8d 04 10
lea eax, [rax+rsp]                           ;= 8d 04 04
lea eax, [byte rax]                          ;= 8d 40 00
lea eax, [dword rax+1]                       ;= 8d 80 01 00 00 00
mov eax, [qword 16]                          ;= a1 10 00 00 00 00 00 00 00
mov eax, [abs 16]                            ;= 8b 04 25 10 00 00 00
mov eax, 8[rbx]                              ;= 8b 43 08
lea eax, [rbx+r11*(2>1)]                     ;= 41 8d 04 1b
lea eax, rcx[rbx+1+2]                        ;= 8d 44 19 03

bits 64
lock add word [fs:eax], 1                    ;= f0 64 66 67 83 00 01
rep movsw                                    ;= f3 66 a5
mov al, [ds:rax] ;? only fs and gs
;= 3e 8a 00
times 2 rep                                  ;= f3 f3
o64 sysret                                   ;= 48 0f 07
jmp far [rax]                                ;= 48 ff 28
loop $, ecx                                  ;= 67 e2 fd
rep xcryptecb                                ;= f3 0f a7 c8

bits 64
vmovaps xmm0, xmm8                           ;= c4 c1 78 28 c0
vpaddd xmm0, xmm8                            ;= c4 c1 79 fe c0
{evex} vpaddd xmm0, xmm1, [rax+64]           ;= 62 f1 75 08 fe 40 04
{vex3} vpaddd xmm0, xmm1, xmm2               ;= c4 e1 71 fe c2
vaddps zmm0{k1}{z}, zmm1, [rax+4]{1to16}     ;= 62 f1 74 d9 58 40 01
vaddps zmm0, zmm1, zmm2, {rz-sae}            ;= 62 f1 74 78 58 c2
vmovdqa32 [eax]{k1}{z}, zmm0                 ;= 67 62 f1 7d c9 7f 00
vfmaddps xmm0, xmm1, xmm2, xmm3              ;= c4 e3 71 68 c2 30
vpgatherdd ymm0, [rax+ymm1*4], ymm2          ;= c4 e2 6d 90 04 88
vpcmpged k1, zmm0, zmm1                      ;= 62 f3 7d 48 1f c9 05
cmpltps xmm0, xmm1                           ;= 0f c2 c1 01
movmskps rax, xmm1                           ;= 48 0f 50 c1
cvtsi2sd xmm0, [rax]                         ;= f2 0f 2a 00

bits 16
mov ax, [si+bx+2]                            ;= 8b 40 02
mov eax, [ebx]                               ;= 66 67 8b 03
pushad                                       ;= 66 60
jmp 0x10:0x20                                ;= ea 20 00 10 00
jmp dword 8:0x20                             ;= 66 ea 20 00 00 00 08 00
fadd to st1                                  ;= dc c1
fstsw [es:di]                                ;= 9b 26 dd 3d
movzx ax, [bx]                               ;= 0f b6 07

;; -O0
bits 32
add eax, 1                                   ;= 05 01 00 00 00
push 1                                       ;= 68 01 00 00 00
mov ds, ax                                   ;= 66 8e d8
jmp $                                        ;= e9 fb ff ff ff
jz $                                         ;= 74 fe

;; -O1
bits 64
add eax, 1                                   ;= 83 c0 01
mov rax, 1                                   ;= 48 b8 01 00 00 00 00 00 00 00
jz $                                         ;= 0f 84 fa ff ff ff

fs fwait                                     ;= 9b 64
xacquire mov al, [4] ;? cannot elide
;= f2 a0 04 00

bits 64
o64 fxsave [rax]                             ;= 48 0f ae 00
o64 retf                                     ;= 48 cb
o64 add rax, rbx                             ;= 48 01 d8

bits 64
o64 invlpga rax, ecx ;! no use
o64 retnq 7 ;! no use
o64 senduipi rdx ;! no use
o64 ud1 ;! takes 2 operands

o32 retf                                     ;= 66 cb
o32 lgdt [bx]                                ;= 66 0f 01 17
mov eax, dword cr0                           ;= 0f 20 c0

bits 64
prefetcht0 byte [rax]                        ;= 0f 18 08
punpcklbw mm0, qword [rax]                   ;= 0f 60 00
vcmpltss xmm0, qword [rax]                   ;= c5 fa c2 00 01
vpslld xmm1, 3                               ;= c5 f1 72 f1 03
fucom st0, st2                               ;= dd e2
fcomip                                       ;= df f1
vmovups yword ymm1, ymm2                     ;= c5 fc 11 d1
movdqa oword xmm1, xmm2                      ;= 66 0f 6f ca
addsd xmm1, qword xmm2                       ;= f2 0f 58 ca

; NASM refuses this size.
addps xmm1, byte xmm2 ;? has its own size
;= 0f 58 ca

cpu 8086
pause                                        ;= f3 90
