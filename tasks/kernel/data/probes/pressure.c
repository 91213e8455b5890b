#define THIN_PAGES 14000

static u32 visits, began, odd_words = ODD_WORDS, kinds = -1;

/* In units of 1024 ns. */
static u32 slow_clock(void) { u32 low, high; asm volatile("rdtsc" : "=a"(low), "=d"(high)); return high << 22 | low >> 10; }

/* The allowance has half a millisecond for this program's own work. */
static u32 *visit(u32 page) {
    EXPECT(slow_clock() - began < 1200000 + 1465 * ++visits, "A job under pressure took longer than it may.");
    return (u32 *)&WORD(page);
}

static void set_words(u32 *page, u32 value) { u32 count = 1024; asm volatile("rep stosl" : "+D"(page), "+c"(count) : "a"(value) : "memory"); }
static u32 background(u32 seed) { return THIN_BY_FIRST_WORD ? seed * 0x1f123bb5 : 0; }
static u32 first_place(u32 seed) { return THIN_BY_FIRST_WORD || odd_words < ODD_WORDS ? 7 + seed % 31 : seed % 3; }
#define EACH_ODD_WORD(seed) for (u32 n = 0, at = first_place(seed), value = (seed) * 0x9e3779b1 ^ nonce; n < odd_words; n++, value = value * 0x2c9277b5 + 1, at += 1 + (value >> 16) % 25)

static void make_thin(u32 number) {
    u32 *page = visit(number), seed = number % kinds;
    if (THIN_BY_FIRST_WORD) set_words(page, background(seed));
    EACH_ODD_WORD(seed) page[at] = value;
}

static void check_thin(u32 number) {
    u32 *page = visit(number), seed = number % kinds, wrong = (page[990] ^ background(seed)) | (page[1020] ^ background(seed));
    EACH_ODD_WORD(seed) wrong |= page[at] ^ value;
    EXPECT(!wrong, "A page changed while memory was short.");
}

static void check_thick(u32 number, u32 seed) {
    u32 *page = visit(number), count = 1024, wrong = 0;
    asm volatile("1: imul $0x2c9277b5, %0; inc %0; mov (%1), %%eax; xor %0, %%eax; or %%eax, %3; add $4, %1; loop 1b"
                 : "+d"(seed), "+S"(page), "+c"(count), "+D"(wrong) : : "eax", "memory");
    EXPECT(!wrong, "A page changed while memory was short.");
}

SCENARIO(thins_out, "exit 0", "A job with many thin pages went wrong.") {
    began = slow_clock();
    grow_all();
    for (u32 i = 0; i < THIN_PAGES; i++) make_thin(i);
    for (u32 i = 0; i < THIN_PAGES; i++) if (i % 8) set_words(visit(i), 0);
    for (u32 i = 0; i < 840; i++) make_thick(visit(THIN_PAGES + i), i);
    for (u32 i = 0; i < THIN_PAGES; i += 8) check_thin(i), EXPECT(!visit(i + 1)[20], "A page changed while memory was short.");
    for (u32 i = 0; i < 840; i++) check_thick(THIN_PAGES + i, i);
}

SCENARIO(repeats_itself, "exit 0", "A job with many equal pages went wrong.") {
    began = slow_clock();
    kinds = 499;
    grow_all();
    for (u32 i = 0; i < 880; i++) make_thick(visit(20000 + i), i);
    for (u32 i = 0; i < 12000; i++) make_thin(i);
    set_words(visit(5), 1);
    for (u32 i = 5 + kinds; i < 12000; i += i % 2 ? kinds : 17) check_thin(i);
}

SCENARIO(forks_under_pressure, "exit 0", "A job that forks while memory is short went wrong.") {
    began = slow_clock();
    visits = 1000000; /* what a fork may cost is not laid down */
    grow_all();
    for (u32 i = 0; i < 705; i++) make_thick(visit(3000 + i), i);
    for (u32 i = 0; i < 3000; i++) make_thin(i);
    for (u32 i = 4; i < 22; i++) make_thin(1024 * i);
    for (u32 round = 0; round < 50; round++) {
        for (u32 i = 0; i < 26; i++) set_words(visit(26 * round + i), 0);
        int child = CHILD(check_thin(1300 + 13 * round); check_thin(2999 - round); check_thick(3000 + round, round); set_words(visit(2998 - round), 7));
        EXPECT(ending(child) == EXITED(0), "A job that forks while memory is short went wrong.");
    }
    for (u32 i = 1300; i < 3000; i += 9) check_thin(i);
}

static void twin(u32 me, struct pipe done, struct pipe go) {
    for (u32 i = 0; i < 380; i++) {
        u32 *page = visit((i + 50 * me) % 380);
        make_thick(page, nonce + i);
        if (i % 32 == me) page[2 * i + 1] ^= 1u << i % 31;
    }
    signal(done);
    await(go);
    for (u32 i = 0; i < 380; i++) {
        if (i % 32 == me) visit((i + 50 * me) % 380)[2 * i + 1] ^= 1u << i % 31;
        check_thick((i + 50 * me) % 380, nonce + i);
        if (i % 32 == me + 8) visit((i + 50 * me) % 380)[0] = me;
    }
}

SCENARIO(writes_twins, "exit 0", "A job whose processes write equal pages went wrong.") {
    struct pipe done = pipe(), go = pipe();
    began = slow_clock();
    visits = 6 * 820;
    grow_all();
    for (u32 me = 0; me < 6; me++) CHILD(twin(me, done, go));
    close(done.in);
    for (u32 me = 0; me < 6; me++) await(done);
    write(go.in, buffer, 6);
    for (u32 me = 0; me < 6; me++) EXPECT(wait(0, buffer) > 0 && peek((u32)buffer) == EXITED(0), "A job whose processes write equal pages went wrong.");
}

SCENARIO(calls_under_pressure, "exit 0", "A job that makes calls while memory is short went wrong.") {
    struct pipe p = pipe(), late = pipe();
    began = slow_clock();
    odd_words--;
    grow(4000 * PAGE);
    for (u32 i = 0; i < 500; i++) make_thick(visit(3500 + i), i);
    for (u32 i = 0; i < 3400; i++) make_thin(i);
    int reader = CHILD(u32 *at = visit(10) - 1; at[0] = at[1] = 0; EXPECT(read(late.out, at, 8) == 8 && at[0] == nonce && at[1] == ~nonce, "A call mishandled a page while memory was short.");
                       visits += 9000; for (u32 i = 0; i < 3400; i += 7) check_thin(i); handle(leave); fault_on_stack(HEAP_START + 3001 * PAGE + RED_ZONE + 16));
    for (u32 i = 0; i < 3400; i += 5) {
        u32 got[2], sent[] = {~i, background(i + 3), i};
        EXPECT(write(p.in, visit(i + 1) - 1, 8) == 8 && read(p.out, got, 8) == 8 && got[0] == background(i) && got[1] == background(i + 1), "A call mishandled a page while memory was short.");
        EXPECT(write(p.in, sent, 12) == 12 && read(p.out, visit(i + 3) - 1, 12) == 12, "A call mishandled a page while memory was short.");
        visits += 2;
        if (i * 0x9e3779b1 >> 31) check_thin(i + 4);
    }
    for (u32 i = 0; i < 3400; i += 5) {
        u32 *edge = visit(i + 3);
        EXPECT(edge[-1] == ~i && edge[1] == i, "A call mishandled a page while memory was short.");
        visits += 2;
        check_thin(i + 2);
    }
    write(late.in, (u32[]){nonce, ~nonce}, 8);
    visits += 500;
    EXPECT(wait(reader, visit(0) + 1) == reader && visit(0)[1] == EXITED(38), "A call mishandled a page while memory was short.");
    check_thin(3000);
    grow(-3990 * PAGE);
    grow(3990 * PAGE);
    for (u32 i = 10; i < 4000; i += 37) EXPECT(is_zero(visit(i), 160), "The heap held the wrong data after it shrank and grew.");
}
