#define KILLED STATUS(ENDED_KILLED, 0)

static int kill(int pid) { return call(CALL_KILL, pid, 0, 0, 0); }
static u32 now(void) { u32 low; asm volatile("rdtsc" : "=a"(low) : : "edx"); return low; }
static void busy(void) { u32 count = 4000; asm volatile("1: loop 1b" : "+c"(count)); }
static void spin(u32 time) { for (u32 began = now(); now() - began < time;) busy(); }
static void stop(int pid) { EXPECT(kill(pid) == 0 && ending(pid) == KILLED, "A process was not killed as specified."); }

SCENARIO(shares_time, "exit 0", "A job with busy processes went wrong.") {
    struct pipe there = pipe(), back = pipe();
    u32 began = now(), last, turns = 0;
    int rivals[] = {
        CHILD(spin(900 * MS)),
        CHILD(while (now() - began < 900 * MS) busy(), self()),
        CHILD(while (now() - began < 900 * MS) signal(there), busy(), await(back)),
        CHILD(for (;;) await(there), signal(back))};
    for (last = now(); turns < 3; last = now()) {
        spin(MS);
        pause(1);
        turns++;
        EXPECT(now() - last < 250 * MS && now() - began < 850 * MS, "A process that could run was kept waiting too long.");
    }
    for (u32 i = 0; i < 4; i++) stop(rivals[i]);
}

static void keep_state(u32 mine) {
    u16 control = 0x37f | (mine & 3) << 10, control_after;
    u32 value, flags, sum = 0, count = 500000;
    asm volatile("fldcw %0; fildl %1" : : "m"(control), "m"(mine));
    asm volatile("std; 1: add %3, %0; loop 1b; pushf; pop %2; cld" : "+S"(sum), "+c"(count), "=a"(flags) : "D"(mine));
    asm volatile("fnstcw %0; fistpl %1" : "=m"(control_after), "=m"(value));
    EXPECT(sum == mine * 500000 && flags & 0x400 && value == mine && control_after == control, "A process's registers changed while it was not running.");
}

SCENARIO(keeps_state, "exit 0", "A job with busy processes went wrong.") {
    u32 value = nonce >> 4, copy;
    asm volatile("fildl %0" : : "m"(value));
    int child = CHILD(asm volatile("fistpl %0" : "=m"(copy)); EXPECT(copy == value, "A child did not start with its parent's registers."); keep_state(value + 1));
    keep_state(value | 3);
    EXPECT(ending(child) == EXITED(0), "A child's id or status was wrong.");
    asm volatile("fldcw %0" : : "m"((u16){0xf7f}));
}

SCENARIO(kills, "exit 0", "A job that kills processes went wrong.") {
    u16 x87[14];
    asm volatile("fnstenv %0" : "=m"(x87));
    EXPECT(x87[0] == 0x37f && x87[4] == 0xffff, "A program's first registers were not as specified.");
    struct pipe empty = pipe(), full = pipe(), names = pipe();
    int me = self(), grandchild;
    fill(full, PIPE_CAPACITY);
    int writer = CHILD(write(full.in, "xy", 2));
    close(full.in);
    int reader = CHILD(await(empty)), done = CHILD(quit(5));
    int waiter = CHILD(grandchild = CHILD(await(empty); quit(6)); write(names.in, &grandchild, 4); ending(grandchild));
    read(names.out, &grandchild, 4);
    pause(40);
    EXPECT(kill(done) == 0 && ending(done) == EXITED(5) && kill(done) == -E_NO_PROCESS && kill(0) == -E_NO_PROCESS, "kill gave a wrong result.");
    EXPECT(ending(CHILD(quit(kill(me) == -E_DENIED && kill(reader) == (KILL_DESCENDANTS_ONLY ? -E_DENIED : 0)))) == EXITED(1), "kill gave a wrong result.");
    EXPECT(ending(CHILD(quit(kill(self()) == -E_DENIED))) == (KILL_DESCENDANTS_ONLY ? EXITED(1) : KILLED), "kill gave a wrong result.");
    stop(reader);
    EXPECT(kill(writer) == 0 && read(full.out, buffer, PAGE) == PIPE_CAPACITY && read(full.out, buffer, 1) == 0, "A killed process still had an effect on a pipe.");
    stop(waiter);
    signal(empty);
    if (ORPHANS_ADOPTED) EXPECT(ending(grandchild) == EXITED(6), "The children of a killed process were mishandled.");
    else await(empty), EXPECT(kill(grandchild) == -E_NO_PROCESS, "The children of a killed process were mishandled.");
    waiter = CHILD(grandchild = CHILD(await(empty)); write(names.in, &grandchild, 4); quit(ending(grandchild) == KILLED));
    read(names.out, &grandchild, 4);
    EXPECT(kill(grandchild) == 0 && ending(waiter) == EXITED(1), "A process was not killed as specified.");
    if (KILL_DESCENDANTS_ONLY) return;
    waiter = CHILD(me = self(); CHILD(kill(me); quit(7)); await(empty));
    EXPECT(ending(waiter) == KILLED && ending(writer) == KILLED, "A process was not killed as specified.");
    EXPECT(ORPHANS_ADOPTED ? wait(0, buffer) > 0 && peek((u32)buffer) == EXITED(7) : wait(0, buffer) == -E_NO_PROCESS, "The children of a killed process were mishandled.");
}

SCENARIO(writes_together, "exit 0", "A job with several writers to one pipe went wrong.") {
    struct pipe p = pipe();
    int size, total = 0, writer = 0;
    for (u32 n = 1; n < 5; n++)
        CHILD(for (u32 i = 0; i < ATOMIC_SIZE; i++) buffer[i] = n; for (u32 i = 0; i < 16; i++) busy(), write(p.in, buffer, ATOMIC_SIZE));
    close(p.in);
    while ((size = read(p.out, buffer, 37)) > 0)
        for (int i = 0; i < size; i++) {
            if (total++ % ATOMIC_SIZE == 0) writer = buffer[i];
            EXPECT(buffer[i] == writer, "Small writes to a pipe were mixed up.");
        }
    EXPECT(total == 64 * ATOMIC_SIZE, "A pipe did not end as specified.");
}
