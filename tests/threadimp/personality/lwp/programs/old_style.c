/* The kinds of program that LWP's manual shows, in K&R C and with its 68000 figures. */

/* clang-format off */
#include <lwp.h>

extern APTR ForkLWP();

say(word)
char *word;
{
    if (ForkLWP(2048L, 4L)) {
        return;
    }
    puts(word);
}

widths(wide, first, second)
long wide;
short first, second;
{
    if (ForkLWP(2048L, (long)12))
        return;
    printf("%ld %d %d\n", wide, first, second);
}

resize()
{
    short count = 0;
    if (ForkLWP(2048L, 0L))
        return;
    puts("hello");
    if (ForkLWP(0L,0L)) {
        puts("fork returned");
        return;
    }
    while (count < 10)
        ++count;
    if (ForkLWP(4096L, 0L))
        return;
    printf("goodbye %d\n", count);
}

opener()
{
    long Open();

    if (ForkLWP(32,0))
        return;
    printf("handle %ld\n", CallBigStack(Open, 8, "Charlie", 1005));
}

long Open(name, mode)
char *name;
{
    printf("open %s %d\n", name, mode);
    return 77;
}

main()
{
    say("hi");
    say("there");
    printf("ran %ld\n", RunLWP());
    printf("ran %ld\n", RunLWP());
    widths(100000L, -2, 3);
    RunLWP();
    resize();
    RunLWP();
    opener();
    RunLWP();
    return 0;
}
