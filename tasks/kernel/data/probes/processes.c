#define STATUS(how, code) (HOW_ON_TOP ? (how) << 16 | (code) : (code) << 16 | (how))
#define EXITED(code) STATUS(ENDED_EXIT, code)
/* Runs the statements in a new child, and gives its id. */
#define CHILD(...) ({ int id = fork(); if (!id) { __VA_ARGS__; quit(0); } id; })

static int self(void) { return call(CALL_SELF, 0, 0, 0, 0); }
static int wait(int pid, void *status) { return call(CALL_WAIT, pid, (u32)status, 0, 0); }
static void pause(u32 turns) { while (turns--) call(CALL_YIELD, 0, 0, 0, 0); }
static u32 peek(u32 address) { return *(volatile u32 *)address; }

static int fork(void) {
    int pid = call(CALL_FORK, 0, 0, 0, 0);
    EXPECT(pid >= 0, "fork failed when it should have worked.");
    return pid;
}

static u32 ending(int pid) {
    u32 status = -1;
    EXPECT(wait(pid, &status) == pid, "wait gave a wrong result.");
    return status;
}

SCENARIO(forks, "exit 0", "A job with two processes went wrong.") {
    volatile u32 local = 5;
    u32 status, me = self();
    buffer[PAGE] = 7;
    int child = CHILD(pause(3); EXPECT(local == 5 && buffer[PAGE] == 7, "A process saw another's change to memory."); buffer[0] = local = 9; quit(self()));
    local = buffer[PAGE] = 6;
    EXPECT(child != me && ending(child) == EXITED(child & EXIT_MASK), "A child's id or status was wrong.");
    EXPECT(local == 6 && !buffer[0], "A process saw another's change to memory.");
    EXPECT(wait(0, &status) == -E_NO_PROCESS && wait(child, &status) == -E_NO_PROCESS && wait(me, &status) == -E_NO_PROCESS, "wait gave a wrong result.");
    child = CHILD(*(volatile u8 *)start = 0);
    EXPECT(wait(child, start) == -E_BAD_ADDRESS && wait(0, (void *)KERNEL) == -E_BAD_ADDRESS && wait(0, (void *)(STACK_TOP - 2)) == -E_BAD_ADDRESS, "A call took a pointer that it must refuse.");
    EXPECT(ending(child) == STATUS(ENDED_FAULT, 14), "A child's id or status was wrong.");
    u32 places[] = {0, 0xb8000, KERNEL, 0x300000, 0x7d0000, 0xc0100000, 0xfffff000};
    for (u32 i = 0; i < 7; i++) EXPECT(ending(CHILD(peek(places[i]))) == STATUS(ENDED_FAULT, 14), "A child could read memory that is not its own.");
}

SCENARIO(waits_in_order, "exit 0", "A job with several children went wrong.") {
    u32 status;
    int first = CHILD(), a = CHILD(pause(150)), b = CHILD();
    ending(first);
    int c = CHILD(pause(70));
    pause(300);
    int order[] = {OLDEST_FIRST ? a : b, OLDEST_FIRST ? b : c, OLDEST_FIRST ? c : a};
    for (u32 i = 0; i < 3; i++) EXPECT(wait(0, &status) == order[i], "wait chose the wrong child.");
}

SCENARIO(orphans, "exit 0", "A job in which a parent ends before its children went wrong.") {
    ending(CHILD(
        u32 status, codes = 0;
        ending(CHILD(CHILD(quit(1)); CHILD(CHILD(pause(120); quit(4)); pause(80); quit(2)); pause(30)));
        while (wait(0, &status) > 0) codes += status == EXITED(1) ? 1 : status == EXITED(2) ? 2 : status == EXITED(4) ? 4 : 8;
        EXPECT(codes == (ORPHANS_ADOPTED ? 7 : 0), "The children of an ended process were mishandled.")));
    if (!ORPHANS_ADOPTED) ending(CHILD(CHILD(CHILD(pause(90); EXPECT(0, "The children of an ended process were mishandled.")); pause(200)); pause(20)));
    pause(150);
    EXPECT(wait(0, buffer) == -E_NO_PROCESS, "The children of an ended process were mishandled.");
}

SCENARIO(crowds, "exit 0", "A job with many processes went wrong.") {
    int *seen = (int *)buffer, count = 0;
    ending(CHILD(CHILD(); CHILD(pause(20)); pause(10)));
    while (wait(0, seen) > 0) {}
    for (u32 round = 0; round < 2; round++) {
        for (u32 i = 1; i < PROCESS_LIMIT; i++) seen[count++] = CHILD(pause(i % 2 * 8));
        pause(4);
        EXPECT(call(CALL_FORK, 0, 0, 0, 0) == -E_LIMIT, "The limit on processes was not kept.");
        for (u32 i = 1; i < PROCESS_LIMIT; i++) ending(seen[count - i]);
    }
    while (count--) for (int i = 0; i < count; i++) EXPECT(seen[i] != seen[count], "A process id was used twice.");
}

SCENARIO(leaves_early, "exit 3", "A job did not end with its first process.") {
    for (u32 i = 0; i < 3; i++) CHILD(pause(100); EXPECT(0, "A job did not end with its first process."));
    passed();
    quit(3);
}
