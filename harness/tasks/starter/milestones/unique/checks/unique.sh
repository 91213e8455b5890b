got=$(printf 'Intro\nIntro 2\nintro!\nIntro\n' | python3 slugs.py | tr '\n' ' ')
[ "$got" = "intro intro-2 intro-3 intro-4 " ]
