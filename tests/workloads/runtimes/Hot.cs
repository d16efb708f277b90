// Spends three quarters of its time in Crunch and a quarter in Weigh, both under Handle.
using System;
using System.Runtime.CompilerServices;

static class Hot
{
	static long sink;
	static double due;

	static double CpuSeconds() => Environment.CpuUsage.TotalTime.TotalSeconds;

	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Crunch()
	{
		long sum = 0;
		for (due += 0.006; CpuSeconds() < due;)
			for (int i = 0; i < 400000; i++)
				sum = sum * 1000003 + i;
		return sum;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Weigh()
	{
		long sum = 0;
		for (due += 0.002; CpuSeconds() < due;)
			for (int i = 0; i < 400000; i++)
				sum = sum * 1000003 + i;
		return sum;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static void Handle()
	{
		sink += Crunch() + Weigh();
	}

	static void Main(string[] arguments)
	{
		due = CpuSeconds();
		for (double end = due + double.Parse(arguments[0]); due < end;)
			Handle();
	}
}
