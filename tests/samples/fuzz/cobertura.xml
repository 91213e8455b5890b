<?xml version="1.0" encoding="utf-8"?>
<coverage><sources><source>/w</source></sources>
<class filename="a.py"><line number="1" hits="1"/><line number="2" hits="0"/></class></coverage>
