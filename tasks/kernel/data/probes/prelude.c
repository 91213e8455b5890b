/* What every hidden scenario shares. The check reads the quoted symptoms from this text; the program holds none. */
#define SCENARIO(name, ending, symptom) static void name(void)
#define EXPECT(holds, symptom) ((holds) ? (void)0 : fail(__LINE__))
#define PAGE 4096u
#define MS 1000000u
#define KERNEL 0x100000u

struct registers { u32 edi, esi, ebp, esp, ebx, edx, ecx, eax; };

extern char image_end[];
static struct registers at_entry;
static u32 nonce;
static volatile u32 initialised = KEY;
static u8 buffer[2 * PAGE];

static void quit(u32 code) { for (;;) call(CALL_EXIT, code, 0, 0, 0); }
static int write(u32 to, const void *from, u32 size) { return call(CALL_WRITE, to, (u32)from, size, 0); }

static void say(const char *word, u32 value) {
    char line[64] = TAG " ", *at = line + sizeof TAG;
    while (*word) *at++ = *word++;
    *at++ = ' ';
    for (int shift = 28; shift >= 0; shift -= 4) *at++ = "0123456789abcdef"[value >> shift & 15];
    *at++ = '\n';
    write(CONSOLE, line, at - line);
}

static void fail(u32 line) { say("failed", line); quit(99); }
static void passed(void) { say("passed", nonce * initialised); }
static u8 pattern(u32 seed, u32 at) { return (seed + at) * 2654435761u >> 24; }

static int is_zero(const void *start, u32 size) {
    for (u32 i = 0; i < size; i++) if (((const u8 *)start)[i]) return 0;
    return 1;
}

static u32 number(const char **text) {
    u32 value = 0;
    while (**text >= '0') value = value * 10 + *(*text)++ - '0';
    ++*text;
    return value;
}

static void run_scenario(u32 index);

void start(struct registers *registers) {
    const char *text = (const char *)registers->TEXT_REGISTER;
    at_entry = *registers;
    u32 index = number(&text);
    nonce = number(&text);
    run_scenario(index);
    passed();
    quit(0);
}

/* The image ends in spare bytes, which scenarios may write over. */
asm(".section .bss.spare; .skip 64");
asm(".text; .globl _start; _start: pusha; push %esp; call start");
