struct saved { u32 FRAME_FIELDS; };

static void (*reaction)(struct saved *);
static volatile u32 taken[40], taken_count;
void handler(void);
asm(".text; handler: push %esp; call on_note");

static int notify(int pid, u32 note) { return call(CALL_NOTIFY, pid, note, 0, 0); }
static int resume(const void *saved) { return call(CALL_RESUME, (u32)saved, 0, 0, 0); }
static void unhandle(void) { call(CALL_HANDLE, 0, 0, 0, 0); }

static void handle(void (*then)(struct saved *)) {
    reaction = then;
    taken_count = 0;
    EXPECT(call(CALL_HANDLE, (u32)handler, 0, 0, 0) == 0, "handle gave a wrong result.");
}

void on_note(struct saved *saved) {
    u32 flags;
    asm volatile("pushf; pop %0" : "=r"(flags));
    EXPECT((u32)saved == ((saved->esp - RED_ZONE - sizeof *saved) & -16) && !(flags & 0x400), "A handler did not start as specified.");
    taken[taken_count++ % 40] = saved->note;
    if (reaction) reaction(saved);
    resume(saved);
    EXPECT(0, "resume refused a good frame.");
}

static void send_more(struct saved *saved) {
    if (taken_count > 1) return;
    for (u32 i = 0; i < NOTE_LIMIT; i++) EXPECT(notify(self(), i % 2 ? 4 : 9 - i / 4) == 0, "notify gave a wrong result.");
    EXPECT(notify(self(), 4) == (NOTES_QUEUE ? -E_LIMIT : 0), "notify gave a wrong result.");
    EXPECT(taken_count == 1, "A handler was interrupted by a note.");
    if (!fork()) reaction = 0, buffer[0] = 1;
}

SCENARIO(takes_notes, "exit 0", "A job that sends itself notes went wrong.") {
    EXPECT(notify(self(), 3) == 0 && notify(0, 1) == -E_NO_PROCESS, "notify gave a wrong result.");
    handle(send_more);
    EXPECT(notify(self(), 32) == -E_INVALID, "notify gave a wrong result.");
    EXPECT(notify(self(), 31) == 0 && taken[0] == 31, "A note did not arrive as specified.");
    if (buffer[0]) quit(taken_count);
    EXPECT(taken_count == (NOTES_QUEUE ? NOTE_LIMIT + 1 : 4), "Waiting notes did not arrive as specified.");
    for (u32 i = 0; i + 1 < taken_count; i++)
        EXPECT(taken[i + 1] == (NOTES_QUEUE ? (i % 2 ? 4 : 9 - i / 4) : i == 2 ? 4 : 9 - i), "Waiting notes did not arrive as specified.");
    EXPECT(wait(0, buffer) > 0 && peek((u32)buffer) == EXITED(1), "A child that was forked in a handler went wrong.");
}

static int disturbed(int child) {
    pause(40);
    notify(child, 2);
    pause(40);
    return child;
}

SCENARIO(interrupts_calls, "exit 0", "A job that sends notes to blocked processes went wrong.") {
    struct pipe p = pipe(), full = pipe();
    handle(0);
    int child = disturbed(CHILD(quit(read(p.out, buffer, 9) == (CALLS_RESTART ? 1 : -E_INTERRUPTED) && taken_count == 1)));
    signal(p);
    EXPECT(ending(child) == EXITED(1), "A blocked call was not interrupted as specified.");
    if (!CALLS_RESTART) await(p);
    child = disturbed(CHILD(int below = CHILD(await(p)), got = wait(below, buffer); if (got < 0) ending(below);
                            quit(got == (CALLS_RESTART ? below : -E_INTERRUPTED) && taken_count == 1)));
    signal(p);
    EXPECT(ending(child) == EXITED(1), "A blocked call was not interrupted as specified.");
    fill(full, PIPE_CAPACITY - 9);
    child = disturbed(CHILD(quit(write(full.in, buffer, 300) == 9 && write(p.in, "abc", 3) == 3)));
    EXPECT(ending(child) == EXITED(1) && read(p.out, buffer, 9) == 3, "A blocked call was not interrupted as specified.");
    child = CHILD(keep_state(nonce >> 4); keep_state(nonce >> 5); quit(taken_count));
    pause(1);
    notify(child, 1);
    EXPECT(ending(child) == EXITED(1), "A note did not reach a busy process.");
    EXPECT(!taken_count, "A process saw another's change to memory.");
}

static void mend(struct saved *saved) {
    if (saved->note == 32 + 14) grow(PAGE);
    else saved->eip += 2, saved->ebx = nonce, saved->eflags |= 1;
}

static void seize(struct saved *saved) { saved->eflags = (saved->eflags & ~0x200) | 0x27100; unhandle(); }
static void escape(struct saved *saved) { saved->eip = KERNEL; unhandle(); }
static void crash(struct saved *saved) { peek(0); }
static void leave(struct saved *saved) { quit(saved->note); }
static void fault_on_stack(u32 esp) { asm volatile("mov %0, %%esp; ud2" : : "r"(esp)); }

SCENARIO(handles_faults, "exit 0", "A job that handles its own faults went wrong.") {
    u32 value = 0, carry;
    handle(mend);
    WORD(2) = 1;
    WORD(1) = 1;
    asm volatile("clc; ud2" : "+b"(value), "=@ccc"(carry) : : "memory");
    EXPECT(taken_count == 4 && taken[3] == 32 + 6 && value == nonce && carry, "A fault did not reach the handler as specified.");
    EXPECT(resume((void *)KERNEL) == -E_BAD_ADDRESS && resume((void *)(STACK_TOP - 40)) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    EXPECT(ending(CHILD(handle(seize); notify(self(), 0); asm("cli"))) == STATUS(ENDED_FAULT, 13), "resume gave a process more than it may have.");
    EXPECT(ending(CHILD(handle(escape); notify(self(), 0))) == STATUS(ENDED_FAULT, 14), "resume gave a process more than it may have.");
    int child = CHILD(handle(seize); notify(self(), 0); spin(500 * MS));
    pause(3);
    stop(child);
    EXPECT(ending(CHILD(handle(crash); asm("ud2"))) == STATUS(ENDED_FAULT, 14), "A fault in a handler was mishandled.");
    EXPECT(ending(CHILD(handle(leave); asm volatile("pushf; orl $0x100, (%esp); popf; nop; nop"))) == EXITED(33), "A handler did not start as specified.");
    handle(leave);
    u32 stacks[] = {KERNEL + PAGE, 8, IMAGE_START + 1024, HEAP_START + RED_ZONE + 16};
    for (u32 i = 0; i < 4; i++) EXPECT(ending(CHILD(fault_on_stack(stacks[i]))) == STATUS(ENDED_FAULT, 14), "A note for a process with a bad stack was mishandled.");
    grow(4 * PAGE);
    for (u32 page = 2; page < 7; page += 4)
        EXPECT(ending(CHILD(fault_on_stack(HEAP_START + page * PAGE + RED_ZONE + 16))) == EXITED(38), "A note for a process whose stack is in its heap was mishandled.");
    EXPECT(WORD(2) == 1 && is_zero((void *)&WORD(2) - 64, 64), "A process saw another's change to memory.");
}
