SCENARIO(starts, "exit 0", "A program did not start, print and exit as specified.") {
    u32 cs, text = at_entry.TEXT_REGISTER, esp = at_entry.esp;
    asm("mov %%cs, %0" : "=r"(cs));
    EXPECT((cs & 3) == 3, "A program was not in ring 3.");
    EXPECT(esp % 16 == 0 && esp >= STACK_TOP - 512 && esp <= text && text < STACK_TOP, "A program's first stack was not as specified.");
    at_entry.TEXT_REGISTER = at_entry.esp = 0;
    EXPECT(is_zero(&at_entry, sizeof at_entry), "A program's first registers were not as specified.");
    EXPECT(is_zero(buffer, sizeof buffer), "Memory that should start as zero did not.");
    *(volatile u8 *)(STACK_TOP - STACK_SIZE) = 1;
    EXPECT(write(CONSOLE, "a line\n", 7) == 7 && write(CONSOLE, buffer, 0) == 0, "write gave a wrong result.");
    EXPECT(write(CONSOLE + 1, buffer, 1) == -E_BAD_DESCRIPTOR && write(-1, buffer, 1) == -E_BAD_DESCRIPTOR, "write gave a wrong result.");
}

static struct { struct registers r; u32 flags; } before, after;

static void raw_call(u32 number, u32 flags) {
    for (u32 i = 0; i < 8; i++) ((u32 *)&before)[i] = nonce * (i + 3) | 0x1000;
    before.r.CALL_REGISTER = number;
    before.r.FIRST_REGISTER = CONSOLE;
    before.r.SECOND_REGISTER = (u32)"with the direction flag set\n";
    before.r.THIRD_REGISTER = 28;
    before.flags = flags;
    asm volatile("pusha; push before+32; .irp at,28,24,20,16,12,8,4,0; push before+\\at; .endr; popa; popf; int %0;"
                 "pushf; pusha; .irp at,0,4,8,12,16,20,24,28,32; pop after+\\at; .endr; cld; popa" : : "i"(VECTOR) : "memory");
    before.r.esp = after.r.esp;
}

SCENARIO(convention, "exit 0", "A call did not follow the calling convention.") {
    for (u32 round = 0; round < 4; round++) {
        u32 fails = round & 1, flags = round & 2 ? 0x6d7 : 0xe02, number = round & 2 ? CALL_WRITE + 0x10000 : -1;
        raw_call(fails ? number : CALL_WRITE, flags);
        before.r.CALL_REGISTER = !fails ? 28 : CARRY_ERRORS ? E_NO_CALL : -E_NO_CALL;
        if (CARRY_ERRORS) flags = (flags & ~1) | fails;
        for (u32 i = 0; i < 8; i++) EXPECT(((u32 *)&before)[i] == ((u32 *)&after)[i], "A register was wrong after a call.");
        EXPECT(((after.flags ^ flags) & 0xcd5) == 0, "A flag was wrong after a call.");
    }
}
