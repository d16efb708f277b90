// Spends three quarters of its time in Crunch and a quarter in Weigh, both under Handle.
using System;
using System.Runtime.CompilerServices;

static class Hot
{
	static long sink;

	static double CpuSeconds() => Environment.CpuUsage.TotalTime.TotalSeconds;

	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Crunch(int rounds)
	{
		long sum = 0;
		for (int i = 0; i < 3 * rounds; i++)
			sum = sum * 1000003 + i;
		return sum;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Weigh(int rounds)
	{
		long sum = 0;
		for (int i = 0; i < rounds; i++)
			sum = sum * 1000003 + i;
		return sum;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static void Handle()
	{
		sink += Crunch(200000) + Weigh(200000);
	}

	static void Main(string[] arguments)
	{
		for (double end = CpuSeconds() + double.Parse(arguments[0]); CpuSeconds() < end;)
			Handle();
	}
}
